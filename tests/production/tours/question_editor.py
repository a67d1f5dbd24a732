def go(tour):
    questions = "ontology/draft/findings/craniotomy/questions"
    tour.manager(f"POST {questions}", {"name": "Age", "kind": "grade", "options": ["New", "Old"]})
    tour.manager(f"PATCH {questions}/age", {"definition": "How far it has healed."})
    tour.manager(f"DELETE {questions}/age")
