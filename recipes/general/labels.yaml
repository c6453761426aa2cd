# The general model's labels. Every other relation of Re-DocRED is trained too, and returned on request.
entities:
  person: "Who is mentioned?"
  organization: "Which company, agency or group appears?"
  location: "What city, state or country appears?"
  nationality: "Which word says what people or nation someone belongs to?"
  role: "What job title appears?"
  date: "When did something happen?"
  amount: "How much or how many?"
  other: "Which product, work, event or other name appears?"

# The types to which references are found, each with its question.
references:
  person: "Which pronoun or phrase stands for someone?"
  organization: "What is a company or group called in place of its name?"
  location: "How is a place referred to again?"
  other: "Which words point back at a product, work or event?"

# name: the Wikidata property that is the same relation.
# from: the properties whose triples are such triples too, or after a minus their inverses.
# open: Re-DocRED omits the relation in sentences that match this pattern.
relations:
  works for:
    head: [person]
    tail: [organization]
    name: employer
    from: [-chairperson]
    open: "."
    statuses: [current, former, planned]
    qualifiers: [role, since, until]
  has role:
    head: [person]
    tail: [role]
    open: "."
    statuses: [current, former, planned]
    qualifiers: [since, until]
  member of:
    head: [person, organization, location]
    tail: [organization]
    name: member of
    from: [member of political party, member of sports team]
    statuses: [current, former, planned]
    qualifiers: [since, until]
  educated at: {head: [person], tail: [organization], name: educated at}
  lives in:
    head: [person]
    tail: [location]
    name: residence
    open: "."
    statuses: [current, former, planned]
  born in: {head: [person], tail: [location], name: place of birth}
  born on: {head: [person], tail: [date], name: date of birth}
  died in: {head: [person], tail: [location], name: place of death}
  died on: {head: [person], tail: [date], name: date of death}
  citizen of: {head: [person], tail: [nationality, location], name: country of citizenship}
  married to:
    head: [person]
    tail: [person]
    symmetric: true
    name: spouse
    statuses: [current, former, planned]
    qualifiers: [since, until]
  parent of: {head: [person], tail: [person], name: child}
  sibling of: {head: [person], tail: [person], symmetric: true, name: sibling}
  killed: {head: [person], tail: [person], open: "kill|murder|assassin|shot|sl[ae][iw]|execut|death"}
  won:
    head: [person, organization, other]
    tail: [other]
    name: award received
    open: "won|win"
    qualifiers: [date]
  founded by: {head: [organization], tail: [person, organization], name: founded by}
  founding date: {head: [organization, location, other], tail: [date], name: inception}
  based in:
    head: [organization]
    tail: [location]
    from: [headquarters location, located in the administrative territorial entity, country]
    statuses: [current, former, planned]
  owned by:
    head: [organization, location, other]
    tail: [organization, person]
    name: owned by
    from: [parent organization]
    statuses: [current, former, planned]
    qualifiers: [since, until]
  acquired:
    head: [organization, person]
    tail: [organization]
    open: "acqui|bought|purchas|sold|t(ake|aken|ook) ?over|merg"
    statuses: [current, planned]
    qualifiers: [date, amount]
  invested in:
    head: [organization, person]
    tail: [organization]
    open: "."
    statuses: [current, former, planned]
    qualifiers: [date, amount]
  merged with:
    head: [organization]
    tail: [organization]
    symmetric: true
    open: "merg"
    statuses: [current, planned]
    qualifiers: [date]
  partner of: {head: [organization], tail: [organization], symmetric: true, open: ".", statuses: [current, former, planned]}
  competitor of: {head: [organization], tail: [organization], symmetric: true, open: "compet|rival"}
  supplies: {head: [organization], tail: [organization], open: ".", statuses: [current, former, planned]}
  listed on: {head: [organization], tail: [organization], open: "(?i)exchange|nasdaq|nyse|listed", statuses: [current, former, planned]}
  makes: {head: [organization], tail: [other], from: [product or material produced, -manufacturer, -developer]}
  located in: {head: [location], tail: [location], from: [located in the administrative territorial entity, country]}
  capital of: {head: [location], tail: [location], name: capital of}
  author: {head: [other], tail: [person], name: author}
  director: {head: [other, organization], tail: [person], name: director, open: "[Dd]irector (of|at)"}
  performer: {head: [other], tail: [person, organization], name: performer}
  released on: {head: [other], tail: [date], name: publication date}
  held in: {head: [other], tail: [location], name: location}
  held on: {head: [other], tail: [date], name: point in time}

statuses:
  current: "Is it so now, or has it happened?"
  former: "Was it so once, and has ended?"
  planned: "Is it agreed or announced for later?"

qualifiers:
  since: {types: [date], questions: ["Since when has it been so?"]}
  until: {types: [date], questions: ["Until what time did it last?"]}
  date: {types: [date], questions: ["On which date did it happen?"]}
  role: {types: [role], questions: ["With what job title?"]}
  amount: {types: [amount], questions: ["For how much money?"]}

implied_by:
  director: [[-works for]]
  located in: [[capital of], [located in, located in]]
  based in: [[based in, located in]]
  lives in: [[lives in, located in]]
  born in: [[born in, located in]]
  died in: [[died in, located in]]
  held in: [[held in, located in]]
