# UMT's parts on the once reader, for DuIE 2.0 (Chinese). Give the files as --train_file and so on.
model_name_or_path: google-bert/bert-base-chinese
fusion_size: 400
predictor: local_and_global
label_rows: true
signatures: true
