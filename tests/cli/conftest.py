import shutil

import numpy as np
import pytest

pytest.register_assert_rewrite("oracle", "program")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test runs in a new, empty folder, and leaves no program running."""
    import program

    monkeypatch.chdir(tmp_path)
    yield
    program.end_started()
    shutil.rmtree(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(2024)
