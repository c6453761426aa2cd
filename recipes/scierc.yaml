# SciERC, with every setting at its default. Give the files as --train_file and so on.
schema:
  relations:
    Compare: {symmetric: true}
    Conjunction: {symmetric: true}
    Evaluate-for:
    Feature-of:
    Hyponym-of:
    Part-of:
    Used-for:
