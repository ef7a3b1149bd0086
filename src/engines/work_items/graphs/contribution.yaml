# A change to someone else's project, planned in one file.
nodes:
  - id: goal-definition
    actor: human
    required: true
    exit: [classify-goal]

  - id: phase-selection
    actor: human
    required: true
    exit: [classify-phase-selection]

  - id: context-intake
    skippable: true
    produces: contribution.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Goal, Success criteria, Context]
      - lint-artifacts

  - id: scoped-plan
    skippable: true
    produces: contribution.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Goal, Success criteria, Context, Approach, Verification plan, Verification results]
      - lint-artifacts

  - id: plan-approval
    actor: human
    skippable: true
    exit: [classify-feedback]

  - id: implementation
    skippable: true

  - id: verification
    skippable: true
    produces: contribution.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Verification results]
          checkmarks: complete
      - hook: validate-artifacts
        with:
          validates: evidence/verification.md
          onlyWhenSkipped: contribution.md
          sections: [Verification results]

  - id: self-review
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/self-review.md
          sections: [Review cycles]

  - id: critic-review
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/critic-review.md
          sections: [Review cycles]

  - id: security-review
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/security-review.md
          sections: [Security review (gate)]

  - id: reviewer-briefing
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/pull-requests.md
          sections: [Pull requests]

  - id: human-approval
    actor: human
    skippable: true
    exit: [classify-feedback]

  - id: complete

  - id: cleanup
    actor: code

  - id: escalated
    actor: human
