"""Each test makes an application. What is the same in all of them is compiled only once."""

import pytest
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from werkzeug.routing import Rule


@pytest.fixture(scope="session", autouse=True)
def compiled_once(tmp_path_factory):
    builders, compile_builder = {}, Rule._compile_builder

    def builder_of(rule, append_unknown):
        key = (*rule._trace, repr(rule.defaults), append_unknown)
        if key not in builders:
            builders[key] = compile_builder(rule, append_unknown)
        return builders[key]

    templates = FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "_compile_builder", builder_of)
        patch.setattr(Flask, "jinja_options", {"bytecode_cache": templates})
        yield
