# The default: from choosing phases, through spec, build and review, to approval.
nodes:
  - id: phase-selection
    actor: human
    required: true
    exit: [classify-phase-selection]

  - id: import-handoff
    skippable: true
    requiresHandoff: true

  - id: brainstorming
    skippable: true
    optional: true
    produces: brainstorm.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Problem / opportunity, Open questions]
          absentOutcome: not-entered
          gate: brainstorm-approval
      - lint-artifacts

  - id: brainstorm-approval
    actor: human
    skippable: true
    exit:
      - hook: classify-feedback
        with:
          whenPresent: brainstorm.md

  - id: requirements-definition
    skippable: true
    produces: requirements.md|bugfix.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Requirements, Security considerations]
      - lint-artifacts

  - id: requirements-approval
    actor: human
    skippable: true
    exit: [classify-feedback]

  - id: design
    skippable: true
    produces: design.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Architecture, Security design, Testing strategy]
      - hook: enforces-boundaries-from
        with:
          upstream: requirements.md|bugfix.md
          markers: [trust boundary, abuse case]
      - lint-artifacts

  - id: design-critic-review
    optIn: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/design-critic-review.md
          sections: [Design critic review]

  - id: test-planning
    skippable: true
    produces: testing-plan.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Test matrix, Verification environment, Evidence plan, Verification results]
      - lint-artifacts

  - id: design-approval
    actor: human
    skippable: true
    exit: [classify-feedback]

  - id: spec-explainer
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/spec-explainer.md
          sections: [Spec explainer]
      - hook: explainer-postdates-spec
        with:
          record: evidence/spec-explainer.md
          spec: [requirements.md|bugfix.md, design.md, testing-plan.md]

  - id: spec-quiz
    actor: human
    skippable: true
    exit: [quiz-attested]

  - id: tasks-breakdown
    skippable: true
    produces: tasks.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Task list]
      - lint-artifacts

  - id: implementation
    skippable: true
    produces: tasks.md
    exit:
      - hook: validate-artifacts
        with:
          checkmarks: complete
      - await-inner-loops

  - id: verification
    skippable: true
    produces: testing-plan.md
    exit:
      - hook: validate-artifacts
        with:
          sections: [Verification results]
          checkmarks: complete
      - hook: validate-artifacts
        with:
          validates: evidence/verification.md
          onlyWhenSkipped: testing-plan.md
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

  - id: code-explainer
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/explainer.md
          sections: [Explainer]

  - id: evidence
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/final-validation.md
          sections: [Final validation evidence]

  - id: capability-docs
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/documentation.md
          sections: [Capability docs, Documentation]

  - id: reviewer-briefing
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/pull-requests.md
          sections: [Pull requests]

  - id: code-quiz
    actor: human
    skippable: true
    exit: [quiz-attested]

  - id: human-approval
    actor: human
    skippable: true
    exit: [classify-feedback]

  - id: complete

  - id: cleanup
    actor: code

  - id: escalated
    actor: human
