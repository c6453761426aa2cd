# ACE05's labels as the DyGIE format spells them. Argument types come from the data.
entities:
  PER:
    name: person
    questions: ["Who is mentioned?", "Which words refer to people?", "Find each person or group of people."]
  ORG:
    name: organization
    questions: ["Which organizations are mentioned?", "What company, agency or team appears?", "Find each institution."]
  GPE:
    name: geopolitical entity
    questions: ["Which countries, states or cities are mentioned?", "What place with a government appears?", "Find each nation, province or town."]
  LOC:
    name: location
    questions: ["Which regions or landforms are mentioned?", "What river, mountain or area appears?", "Find each place that has no government."]
  FAC:
    name: facility
    questions: ["Which buildings or structures are mentioned?", "What airport, road or plant appears?", "Find each facility."]
  VEH:
    name: vehicle
    questions: ["Which vehicles are mentioned?", "What car, ship or aircraft appears?", "Find each means of transport."]
  WEA:
    name: weapon
    questions: ["Which weapons are mentioned?", "What gun, bomb or missile appears?", "Find each thing made to do harm."]
relations:
  PHYS:
    name: located at
    questions: ["At which {tail_type} is {head}?", "What {tail_type} is {head} near?", "Find the {tail_type} where {head} can be found."]
  PART-WHOLE:
    name: part of
    questions: ["Which {tail_type} is {head} part of?", "What {tail_type} contains {head}?", "Find the {tail_type} that {head} is a branch of."]
  PER-SOC:
    name: has personal ties to
    symmetric: true
    questions: ["Which {tail_type} is family of {head}?", "What {tail_type} is a friend or associate of {head}?", "Find the {tail_type} who has personal ties to {head}."]
  ORG-AFF:
    name: affiliated with
    questions: ["Which {tail_type} employs {head}?", "What {tail_type} is {head} a member of?", "Find the {tail_type} that {head} founded, owns or invests in."]
  ART:
    name: uses or makes
    questions: ["Which {tail_type} does {head} use?", "What {tail_type} belongs to {head}?", "Find the {tail_type} that {head} invented or made."]
  GEN-AFF:
    name: comes from
    questions: ["Which {tail_type} is {head} a citizen or resident of?", "What {tail_type} does {head} come from?", "Find the {tail_type} whose religion or people {head} shares."]
