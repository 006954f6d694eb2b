def test_a_long_id_does_not_squeeze_the_result_out_of_the_table(cli, toy, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    toy.case("advisories-js.actions-http-client-cve-2020-11021.vulnerable-side-one").sign()
    table = cli("run", "--sut", "noop", "--isolation", "subprocess", "--format", "table").stdout
    [first_line] = [line for line in table.splitlines() if line.startswith("advisories-js")]
    assert first_line.split()[1:3] == ["fail", "0.00"]


def test_nor_out_of_a_comparison(cli, toy, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    toy.case("advisories-js.actions-http-client-cve-2020-11021.vulnerable-side-one").sign()
    for sut in ("oracle", "noop"):
        cli("run", "--sut", sut, "--isolation", "subprocess")
    table = cli("compare", "1", "2", "--format", "table").stdout
    [first_line] = [line for line in table.splitlines() if line.startswith("advisories-js")]
    assert first_line.split()[2:6] == ["pass", "1.00", "fail", "0.00"]
