Feature: Export notes as CSV, with examples that the Builder never sees
  Scenario: A quotation mark survives
    Given the note "A 12" record"
    When I run "export"
    Then I see
      """
      id,note
      1,"A 12"" record"
      """
