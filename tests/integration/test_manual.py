"""The Python examples of the manual. Those for a cluster only have their keywords checked."""

import ast
import re
import shutil

import pytest
from harness import REPOSITORY

from lakediff import _options

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
KEYWORDS = {
    "lakediff.spark.diff": _options.ClusterOptions,
    "lakediff.spark.insert": _options.InsertOptions,
    "lakediff.schema": _options.SchemaOptions,
}


def examples(page):
    return "\n".join(
        re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    )


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_of_a_page_work(page, tmp_path, monkeypatch):
    code = examples(page)
    if "lakediff.spark" in code:
        calls = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
        ours = [call for call in calls if ast.unparse(call.func).startswith("lakediff.")]
        assert ours
        for call in ours:
            known = KEYWORDS[ast.unparse(call.func)].__annotations__
            assert {keyword.arg for keyword in call.keywords} <= {*known}
        return

    assert "://" not in code and "assert" in code
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LAKEDIFF_METASTORE", raising=False)
    monkeypatch.setenv("LAKEDIFF_WAREHOUSE", "warehouse")
    exec(compile(code, page.name, "exec"), {})  # noqa: S102 - it is this repository's own code.
