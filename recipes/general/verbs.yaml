# Verbs for drills on who did what to whom, each in its bare form and as a participle that is also its past tense.
verbs: >-
  admire admired, advise advised, ambush ambushed, annoy annoyed, applaud applauded, arrest arrested, assist assisted,
  attack attacked, blackmail blackmailed, bully bullied, call called, capture captured, challenge challenged,
  chase chased, cheat cheated, coach coached, comfort comforted, confront confronted, congratulate congratulated,
  contact contacted, deceive deceived, defend defended, denounce denounced, employ employed, encourage encouraged,
  escort escorted, examine examined, expel expelled, film filmed, follow followed, greet greeted, guide guided,
  help helped, hit hit, ignore ignored, injure injured, inspire inspired, invite invited, kidnap kidnapped,
  mislead misled, nominate nominated, offend offended, outbid outbid, paint painted, pay paid, protect protected,
  punish punished, question questioned, quote quoted, recruit recruited, reward rewarded, scold scolded,
  shelter sheltered, summon summoned, teach taught, threaten threatened, trick tricked, warn warned, welcome welcomed
# Other ways to say some of them, for the question.
paraphrases:
  admire: look up to
  assist: lend a hand to
  chase: run after
  contact: get in touch with
  deceive: lie to
  defend: stand up for
  protect: look after
  scold: tell off
sentences:
  - "{doer} {verb} {other}."
  - "{other} was {verb} by {doer}."
  - "{other} was {verb} by {doer}."
  - "{other} has been {verb} by {doer}, reports said."
  - "Last week {doer} {verb} {other} again."
  - "{other}, who was {verb} by {doer}, went home."
