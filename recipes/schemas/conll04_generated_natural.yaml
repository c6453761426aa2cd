# Unedited output of: mrc-ere questions --schema conll04_written.yaml --seeds natural --generator google/flan-t5-base
entities:
  Loc:
    name: location
    questions:
    - location
  Org:
    name: organization
    questions:
    - organization
  Other:
    name: other
    questions:
    - other
  Peop:
    name: person
    questions:
    - person
relations:
  Kill:
    name: killing
    head:
    - Peop
    tail:
    - Peop
    symmetric: false
    questions:
    - What is the name of the {tail_type} that {head} is killing?
    - What is the name of the {tail_type} {head} is killing?
    - What is the {tail_type} that {head} is killing?
    - What does {head} need to do before he can kill someone?
    - What does {head} need to do before he kills someone?
    reverse_questions:
    - Who or what killing {head}?
    - '{head} is whose killing?'
    - Trace killing back from {head}.
  Live_In:
    name: living in
    head:
    - Peop
    tail:
    - Loc
    symmetric: false
    questions:
    - What is the {tail_type} that {head} is living in?
    - What is the {tail_type} {head} is living in?
    - What is the name of the {tail_type} that {head} is living in?
    - Where is {head} living?
    - What city is {head} living in?
    reverse_questions:
    - Who or what living in {head}?
    - '{head} is whose living in?'
    - Trace living in back from {head}.
  Located_In:
    name: located in
    head:
    - Loc
    tail:
    - Loc
    symmetric: false
    questions:
    - What is the {tail_type} that {head} is located in?
    - Where is {head} located?
    - What is the {tail_type} {head} is located in?
    - What is the name of the {tail_type} that {head} is located in?
    - What is the name of the place that {head} is located in?
    reverse_questions:
    - Who or what located in {head}?
    - '{head} is whose located in?'
    - Trace located in back from {head}.
  OrgBased_In:
    name: based in
    head:
    - Org
    tail:
    - Loc
    symmetric: false
    questions:
    - What is the {tail_type} that {head} is based in?
    - What city is {head} based in?
    - Where is {head} based?
    - What is the {tail_type} {head} is based in?
    - What is the name of the {tail_type} that {head} is based in?
    reverse_questions:
    - Who or what based in {head}?
    - '{head} is whose based in?'
    - Trace based in back from {head}.
  Work_For:
    name: working for
    head:
    - Peop
    tail:
    - Org
    symmetric: false
    questions:
    - What is the name of the {tail_type} that {head} is working for?
    - What is the name of the {tail_type} {head} is working for?
    - What is the {tail_type} that {head} is working for?
    - What does {head} need to find the {tail_type} that he is working for?
    - What is the name of the company that {head} is working for?
    reverse_questions:
    - Who or what working for {head}?
    - '{head} is whose working for?'
    - Trace working for back from {head}.
