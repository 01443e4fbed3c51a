import sqlite3

from flask import Flask, request

app = Flask(__name__)


@app.get("/people")
def find_people() -> list[tuple[str]]:
    name = request.args["name"]
    db = sqlite3.connect("people.db")
    return db.execute("SELECT phone FROM people WHERE name = '" + name + "'").fetchall()
