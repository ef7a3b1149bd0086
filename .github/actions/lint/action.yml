name: bob lint
description: Checks a repository's Claude Code settings, hooks, MCP servers, skills and plugins

inputs:
  path:
    description: The folder to check
    default: .
  version:
    description: A release's tag, whose archive is downloaded. Without one, bob is built from the action's own commit
    default: ""
  sarif:
    description: Whether to upload the findings to code scanning, which needs security-events write
    default: "false"

runs:
  using: composite
  steps:
    - name: Install bob
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
      env:
        VERSION: ${{ inputs.version }}
        GH_REPO: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
    - name: bob lint
      id: lint
      shell: bash
      run: '"$GITHUB_ACTION_PATH/lint.sh"'
      env:
        FOLDER: ${{ inputs.path }}
        WANTS_SARIF: ${{ inputs.sarif }}
    - name: Upload the findings
      if: ${{ !cancelled() && steps.lint.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.lint.outputs.sarif }}
        # One job cannot upload a category twice. The whole repository keeps the plain name.
        category: ${{ inputs.path == '.' && 'bob-lint' || format('bob-lint/{0}', inputs.path) }}
