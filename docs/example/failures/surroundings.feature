Feature: Trouble around the test
  None of these found a bug in the shop, and the class of each failure says so.

  Scenario: transport: the shop is down
    Given the shop has stopped
    When I search for "Emma"
    Then I find 0 books

  Scenario: db_connection: the database is out of reach
    Given the database has moved to a disk that is not mounted
    And a customer named "reader"

  Scenario: db_statement: the database refuses the test data
    Given these books:
      | title | price | stock |
      | Emma  | €8.50 | -1    |

  Scenario: reset: a fixture cannot clean up
    Given a folder for invoices
    When an invoice is filed

  @quarantined
  Scenario: plugin: another plugin raises
    When I search for "Emma"

  Scenario: licence: a class of the project's own
    When I ask the wholesaler for prices

  Scenario: unclassified: a step's own code breaks
    When I order 1 copy of "Emma"
    Then the total is €13.00
