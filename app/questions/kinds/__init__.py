"""The kinds of question. Each says in its own file all that differs from one kind to another."""

from app.questions.kinds import choice, choices, grade, key_slice, lesions, mask, number, side
from app.questions.kinds.base import of

__all__ = ["choice", "choices", "grade", "key_slice", "lesions", "mask", "number", "of", "side"]
