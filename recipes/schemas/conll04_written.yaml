# UMT's type names for the subjects, and written wordings for the relations.
entities:
  Peop: {name: person, questions: [person]}
  Org: {name: organization, questions: [organization]}
  Loc: {name: location, questions: [location]}
  Other: {name: other, questions: [other]}
relations:
  Work_For:
    name: working for
    head: [Peop]
    tail: [Org]
    questions: ["Which {tail_type} employs {head}?", "What {tail_type} does {head} work for?", "Find the {tail_type} that {head} is on the staff of."]
  Kill:
    name: killing
    head: [Peop]
    tail: [Peop]
    questions: ["Which {tail_type} did {head} kill?", "What {tail_type} was murdered by {head}?", "Find the {tail_type} who is a victim of {head}."]
  OrgBased_In:
    name: based in
    head: [Org]
    tail: [Loc]
    questions: ["In which {tail_type} is {head} based?", "What {tail_type} has the headquarters of {head}?", "Find the {tail_type} that {head} operates from."]
  Live_In:
    name: living in
    head: [Peop]
    tail: [Loc]
    questions: ["In which {tail_type} does {head} live?", "What {tail_type} is home to {head}?", "Find the {tail_type} that {head} comes from."]
  Located_In:
    name: located in
    head: [Loc]
    tail: [Loc]
    questions: ["In which {tail_type} does {head} lie?", "What {tail_type} contains {head}?", "Find the {tail_type} that {head} is part of."]
