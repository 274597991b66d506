"""What the command line says besides its result."""


def test_the_options_for_tables_and_the_lines_that_gave_no_row(cli, db):
    text = "% note\n'a',b\n?,1\n% note\n2,3\n"
    result = cli("put", "t", "-", "--missing", "?", "--quote", "'", "--comment", "%", stdin=text)
    assert result.out == "t: dense float64[2, 2], version 1\n"
    assert result.err == "warning: these lines gave no row: 1, 4\n"
    assert db.info("t")["attrs"] == {"columns": ["a", "b"]}
    assert "10 and 5 more" in cli("put", "t", "-", stdin="# note\n" * 15 + "1,2\n").err
    assert cli("put", "t", "-", stdin="a,b\n1,2\n").err == ""


def test_the_warnings_of_the_server_go_to_standard_error(cli):
    result = cli("put", "t", "-", "--skip", 1, stdin="[1, 2]")
    assert result.err.startswith("warning: the body is not a table, so ")
    result = cli("query", "x = array([2, 1]); x.sort(); x")
    assert result.out == "[2 1]\n"
    assert result.err.startswith("warning: ") and "sort" in result.err


def test_a_table_goes_in_and_out_by_column(cli, tmp_path):
    text = "Sales\nday,zip\n01/02/2024,12345\n"
    options = ["--prefix", "s/", "--date-format", "%d/%m/%Y", "--dtypes", "zip:string"]
    result = cli("import", "-", *options, stdin=text)
    assert "s/day: dense datetime64[D][1], version 1\n" in result.out
    assert result.err == "warning: these lines gave no row: 1\n"
    assert cli("get", "s/zip").out == "['12345']\n"
    cli("export", tmp_path / "s.csv", "--prefix", "s/")
    assert (tmp_path / "s.csv").read_text() == "day,zip\n2024-02-01,'12345\n"
