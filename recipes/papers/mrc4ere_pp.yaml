# MRC4ERE++ (Zhao et al., 2020) on CoNLL04: three natural wordings, the weighted vote and the relation predictor.
extends: conll04
model_name_or_path: google-bert/bert-base-cased
reader: per_question
vote: tags
tails: spans
both_directions: false
label_rows: true
predictor_threshold: 0.3
# At the predictor's own threshold, a relation that it rejects is never asked, and every decoded answer counts.
threshold: 0.3
unanswered_questions: 2
join_share: 0
swap_share: 0
num_train_epochs: 8
per_device_train_batch_size: 4
