# Table 3 of UMT, "NER + SRP + MHE": multi-head selection in place of the questions for tails.
extends: umt
reader: multi_head_selection
answers_new_labels: false
unanswered_questions: 48
