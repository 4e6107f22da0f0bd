import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    if "mpi4py" not in code  # tests/mpi runs it under mpirun
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_passes_its_own_assertions(code):
    assert "assert " in code
    if "import torch" in code:
        pytest.importorskip("torch")
    exec(code, {})
