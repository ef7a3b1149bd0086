# A review of someone else's change.
nodes:
  - id: review-brief
    actor: human
    exit: [classify-review-brief]

  - id: review

  - id: follow-up
    actor: human
    exit: [classify-adhoc-reply]

  - id: complete

  - id: cleanup
    actor: code

  - id: escalated
    actor: human
