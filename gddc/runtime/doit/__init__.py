"""gddc as doit sees it: tasks, a database and a reporter."""
