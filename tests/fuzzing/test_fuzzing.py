import ast
import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("bounds_check", ["0", "1"], ids=["as shipped", "every index checked"])
def test_damage_gives_the_right_counts_or_a_named_error(bounds_check):
    command, env = [sys.executable, "-m", "tests.fuzzing", "1", "20"], os.environ | {"NUMBA_BOUNDSCHECK": bounds_check}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    outcomes = ast.literal_eval(done.stdout)
    assert outcomes["refused"] > 300
    assert outcomes["read"] > 20
    assert outcomes.get("cut between records", 0) <= 2
