# CoNLL04 in SpERT's split, trained on train alone, with a base-size encoder and the once reader.
dataset_name: DFKI-SLT/conll04
do_predict: true
model_name_or_path: FacebookAI/roberta-base
schema:
  entities:
    Peop:
      name: person
      questions: ["Who is mentioned?", "Which people appear in the text?", "Find each person's name."]
    Org:
      name: organization
      questions: ["Which organizations are mentioned?", "What company, agency or group appears?", "Find each institution's name."]
    Loc:
      name: location
      questions: ["Which places are mentioned?", "What city, state or country appears?", "Find each location's name."]
    Other:
      name: other
      questions: ["Which dates, times or amounts are mentioned?", "What other entities appear?", "Find each time or measure."]
  relations:
    Work_For:
      name: works for
      questions: ["Which {tail_type} employs {head}?", "What {tail_type} does {head} work for?", "Find the {tail_type} that {head} is on the staff of."]
      reverse_questions: ["Who works for {head}?", "Whom does {head} employ?", "Find the staff of {head}."]
    Kill:
      name: killed
      questions: ["Which {tail_type} did {head} kill?", "What {tail_type} was murdered by {head}?", "Find the {tail_type} who is a victim of {head}."]
      reverse_questions: ["Who killed {head}?", "By whom was {head} murdered?", "Find the killer of {head}."]
    OrgBased_In:
      name: based in
      questions: ["In which {tail_type} is {head} based?", "What {tail_type} has the headquarters of {head}?", "Find the {tail_type} that {head} operates from."]
      reverse_questions: ["Which organization is based in {head}?", "What has its headquarters in {head}?", "Find those that operate from {head}."]
    Live_In:
      name: lives in
      questions: ["In which {tail_type} does {head} live?", "What {tail_type} is home to {head}?", "Find the {tail_type} that {head} comes from."]
      reverse_questions: ["Who lives in {head}?", "Whose home is {head}?", "Find the people who come from {head}."]
    Located_In:
      name: located in
      questions: ["In which {tail_type} does {head} lie?", "What {tail_type} contains {head}?", "Find the {tail_type} that {head} is part of."]
      reverse_questions: ["Which place lies in {head}?", "What does {head} contain?", "Find the parts of {head}."]
