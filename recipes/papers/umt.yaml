# UMT (Zhao et al., 2021) on CoNLL04, with five wordings generated from pseudo seeds ("w/ PseudoGQ").
extends: mrc4ere_pp
schema: schemas/conll04_generated_pseudo.yaml
fusion_size: 400
predictor: local_and_global
answers_new_labels: true
