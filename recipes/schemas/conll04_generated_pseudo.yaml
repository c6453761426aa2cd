# Unedited output of: mrc-ere questions --schema conll04_written.yaml --seeds pseudo --generator google/flan-t5-base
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
    - What is the name of the {tail_type} that {head} killed?
    - What does {head} do when he kills a {tail_type}?
    - What is the name of the {tail_type} that {head} kills?
    - What is the name of the {tail_type} that {head} is killing?
    - What is the name of the {tail_type} who killed {head}?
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
    - What is the {tail_type} of {head} living in?
    - What is the {tail_type} that {head} is living in?
    - What is the {tail_type} {head} is living in?
    - What {tail_type} is {head} living in?
    - What is the {tail_type} {head} lives in?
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
    - Where is {head} located?
    - What is the {tail_type} of {head}?
    - What city is {head} located in?
    - What {tail_type} is {head} in?
    - What is {head} located in?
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
    - What city is {head} based in?
    - Where is {head} based?
    - What {tail_type} is {head} based in?
    - Which {tail_type} is {head} based in?
    - What is the name of the city that {head} is based in?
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
    - What is the name of the {tail_type} that {head} works for?
    - What is the name of the {tail_type} that {head} is working for?
    - What does {head} work for?
    - What type of {tail_type} does {head} work for?
    - What type of {tail_type} is {head} working for?
    reverse_questions:
    - Who or what working for {head}?
    - '{head} is whose working for?'
    - Trace working for back from {head}.
