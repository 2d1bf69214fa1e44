import pytest


@pytest.fixture
def file(tmp_path):
    """Write text or bytes exactly as given, and return the path."""

    def write(content, name="edges.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
