"""A question in plain words, for the readers who are asked it and whoever reviews it."""

from collections.abc import Iterator, Sequence

from ontology.question import Question, QuestionKind, When

KINDS = {
    QuestionKind.CHOICE: "One choice",
    QuestionKind.CHOICES: "Several choices",
    QuestionKind.GRADE: "A grade",
    QuestionKind.NUMBER: "A number",
    QuestionKind.SLICE: "A key slice",
    QuestionKind.SIDE: "A side",
    QuestionKind.MASK: "A mask",
    QuestionKind.LESIONS: "Lesions",
}
WHENS = {When.READ: "with the read", When.AFTER: "afterwards, of positive cases"}


def summary(question: Question, others: Sequence[Question]) -> str:
    """What the answer is, and when it is asked for. `others` hold the one that it depends on."""
    answer = KINDS[question.kind]
    if question.options:
        answer += ": " + "; ".join(option.name for option in question.options)
    elif question.kind == QuestionKind.NUMBER:
        answer += f" from {question.min:g} to {question.max:g} {question.unit}".rstrip()
    elif question.mark:
        answer += f", each marked with a {question.mark}"
    sentences = [answer]
    if question.tolerance is not None:
        unit = "mm" if question.kind == QuestionKind.SLICE else question.unit
        sentences.append(f"Answers agree within {question.tolerance:g} {unit}".rstrip())
    asked = [WHENS[question.when]] if question.when else []
    if question.series:
        asked.append(f"on the series “{question.series}”")
    if other := next((each for each in others if each.id == question.depends_on), None):
        names = dict(other.options)
        answers = " or ".join(names.get(value, value) for value in question.if_answer)
        asked.append(f"only if “{other.name}” is {answers}")
    if asked:
        sentences.append(f"Asked {', '.join(asked)}")
    return " ".join(f"{sentence}." for sentence in sentences)


def lines(questions: Sequence[Question], lead: str = "") -> Iterator[str]:
    """One for each question that is still asked, and then one for each of its lesions'."""
    for question in (each for each in questions if not each.retired):
        yield f"{lead}{question.name}. {summary(question, questions)} {question.definition}".strip()
        yield from lines(question.questions, f"{question.name}, of each: ")
