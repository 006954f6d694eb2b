ISSUER = "https://id.example.com/tenants/acme-eu"


def test_part_of_the_issuer_is_not_the_issuer(user_of):
    assert user_of(iss=ISSUER) == ("u1", "reader")
    for issuer in ("https://id.example.com/tenants/acme", "acme-eu", "tenants", "", f"{ISSUER}-west"):
        assert user_of(iss=issuer) is None, issuer
