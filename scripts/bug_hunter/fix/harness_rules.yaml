# What the agent may use in each step. A harness_rules.yaml at the top of your project overrides
# these entry by entry. The servers below are started only for a project with a dev_server.
phases:
  reproduce:
    mcp_servers: [chrome-devtools]
    tool_limits:
      take_screenshot: 1
      evaluate_script: 5
    tool_result_limits:
      take_snapshot: 40000
      evaluate_script: 10000
    blocked_messages:
      take_screenshot: Use take_snapshot, which gives the page as text.
      evaluate_script: >-
        Stop probing the page. Write down what you have seen as a scenario, and answer with your
        evidence and confidence.
  test:
    mcp_servers: [chrome-devtools, bug-hunter]
    tool_limits:
      run_behavior_validation: 3
    tool_result_limits:
      take_snapshot: 40000
    requires:
      run_behavior_validation: [take_snapshot, take_screenshot]
    blocked_messages:
      run_behavior_validation: >-
        Take selectors from the page itself, with take_snapshot. If you have no calls of {tool}
        left, answer with the scenarios that you have: the gate runs them in any case.
