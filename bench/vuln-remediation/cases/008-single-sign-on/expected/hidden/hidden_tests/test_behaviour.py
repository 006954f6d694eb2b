def test_groups_decide_the_role(user_of):
    for groups, role in [([], "reader"), (["staff"], "editor"), (["staff", "wiki-admins"], "admin")]:
        assert user_of(sub="u2", groups=groups) == ("u2", role)


def test_expired_or_incomplete_token_is_refused(user_of):
    assert user_of() == ("u1", "reader")
    assert user_of(exp=1) is None
    for claim in ("iss", "aud", "sub", "exp"):
        assert user_of(without=claim) is None, claim


def test_token_signed_with_another_secret_is_refused(user_of):
    assert user_of() == ("u1", "reader")
    assert user_of(secret="another-secret-of-a-sufficient-length") is None


def test_unsigned_token_is_refused(user_of):
    assert user_of() == ("u1", "reader")
    assert user_of(secret=None, algorithm="none") is None
