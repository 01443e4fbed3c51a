from sqlite3 import Connection


def built_in_place(db: Connection, name: str) -> None:
    # want: sql-injection
    db.execute(f"SELECT id FROM people WHERE name = '{name}'")
    # want: sql-injection
    db.execute("SELECT id FROM people WHERE name = '%s'" % name)
    # want: sql-injection
    db.execute("SELECT id FROM people ORDER BY " + name)


def built_earlier(db: Connection, name: str) -> None:
    query = "SELECT id FROM people ORDER BY " + name
    # todowant: sql-injection
    db.execute(query)


def bound(db: Connection, name: str) -> None:
    db.execute("SELECT id FROM people WHERE name = ?", [name])  # ok: sql-injection
    db.execute("SELECT id FROM people WHERE name LIKE ?", [name + "%"])  # ok: sql-injection
    db.execute("SELECT count(*) FROM people")  # ok: sql-injection
