Feature: List notes
  Scenario: Notes come back in the order they were added
    Given the note "Buy milk"
    And the note "Call the bank"
    When I run "list"
    Then I see
      """
      1. Buy milk
      2. Call the bank
      """
