"""The benchmarks are too slow to run here, and must still keep up with the names that they use."""

import ast
import importlib
import inspect
import pkgutil
from types import ModuleType

import pytest

import benchmarks


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(benchmarks.__path__)])
def test_a_benchmark_imports_and_uses_only_names_that_exist(name):
    module = importlib.import_module(f"benchmarks.{name}")
    nodes = list(ast.walk(ast.parse(inspect.getsource(module))))
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    used = {
        (node.value.id, node.attr)
        for node in nodes
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
    }
    missing = [
        f"{owner}.{attribute}"
        for owner, attribute in used
        if owner not in local and isinstance(found := vars(module).get(owner), ModuleType)
        if not hasattr(found, attribute)
    ]
    assert missing == []
