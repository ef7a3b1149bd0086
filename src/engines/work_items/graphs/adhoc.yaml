# A small task with no artifacts.
nodes:
  - id: work

  - id: review
    actor: human
    exit: [classify-adhoc-reply]

  - id: complete

  - id: cleanup
    actor: code

  - id: escalated
    actor: human
