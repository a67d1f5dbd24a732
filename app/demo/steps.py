"""Fills a new installation with the demo, a step at a time."""

from importlib import import_module

from flask import g

from app.demo import questions
from app.demo.sample import Demo
from app.projects import projects

#: Modules of this package, each with `populate(demo)`, in the order of the work.
STEPS = (
    "people",
    "reading",
    "qualification",
    "scoring",
    "ontology",
    "localisation",
    "adjudication",
    "questions",
    "releases",
    "studies",
)


def populate() -> Demo:
    g.actor = "(demo)"
    demo = Demo(projects.create("demo", questions.tree(), synthetic=True))
    for step in STEPS:
        import_module(f"app.demo.{step}").populate(demo)
    return demo
