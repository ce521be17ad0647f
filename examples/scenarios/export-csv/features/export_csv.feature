Feature: Export notes as CSV
  Scenario: A comma survives
    Given the note "Milk, eggs"
    When I run "export"
    Then I see
      """
      id,note
      1,"Milk, eggs"
      """
