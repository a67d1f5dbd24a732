"""Keys, practice and the gate for answers to questions, as the rest of `app.gate` is for ticks."""
