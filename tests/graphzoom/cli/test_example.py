from click.testing import CliRunner

import graphzoom as gz
from graphzoom.cli import main


def test_the_example_of_tomorrow_only_adds_to_that_of_today(tmp_path):
    assert CliRunner().invoke(main, ["example", str(tmp_path)]).exit_code == 0
    today, tomorrow = (
        gz.read_graph(tmp_path / f"edges{day}.csv", tmp_path / f"features{day}.csv")
        for day in ("", "-tomorrow")
    )
    assert set(today.nodes) < set(tomorrow.nodes) and today.n_edges < tomorrow.n_edges


def test_the_example_replaces_no_file(tmp_path):
    (tmp_path / "known.csv").write_text("mine")
    result = CliRunner().invoke(main, ["example", str(tmp_path)])
    assert "known.csv is there already" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
