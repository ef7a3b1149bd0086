# shellcheck shell=bash
# A healthy project, with a gzkit chore and a work item of the-loop.

shop
write .gzkit/chores/registry.json <<'END'
{"chores": [{"slug": "deps", "staleness": {"signal": "elapsed-time", "periodDays": 30, "graceDays": 7}}]}
END
write .gzkit/chores/deps/proofs/CHORE-LOG.md <<<$'## 2026-05-28T08:00:00Z\n- Status: PASS'
write docs/specs/issue-42/requirements.md <<<$'## Requirements\n\nPay by card.'
write docs/specs/issue-42/work-item-state.json <<'END'
{"version": 1, "currentNode": "requirements-definition", "decisions": {"phase-selection": {"at": "2026-06-29T08:00:00Z"}}}
END
commit
