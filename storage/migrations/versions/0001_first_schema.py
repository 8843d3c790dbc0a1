"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "study",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("queue", sa.Text, nullable=False),
        sa.Column("dispatched_at", sa.Double, nullable=False),
    )
    op.create_table(
        "graphs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.Column("vertices", sa.Integer, nullable=False),
        sa.Column("edges", sa.BigInteger, nullable=False),
        sa.Column("directed", sa.Boolean, nullable=False),
        sa.Column("weighted", sa.Boolean, nullable=False),
        sa.Column("attributes", sa.JSON, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("decisions", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("method_version", sa.Integer, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("design", sa.JSON, nullable=False),
        sa.Column("libraries", sa.JSON, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("time_limit", sa.Double, nullable=False),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("pairs", sa.BigInteger, nullable=False),
        sa.Column("unplanned", sa.BigInteger, nullable=False),
        sa.Column("plan", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "run_graphs",
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("graph_id", sa.Integer, sa.ForeignKey("graphs.id"), primary_key=True),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.Column("failure", sa.Text),
    )
    op.create_table(
        "tiles",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id"), nullable=False),
        sa.Column("stage", sa.Integer, nullable=False),
        sa.Column("block", sa.LargeBinary, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("claims", sa.Integer, nullable=False, server_default="0"),
        sa.Column("deaths", sa.Integer, nullable=False, server_default="0"),
        sa.Column("worker_id", sa.Text),
        sa.Column("claimed_at", sa.Double),
        sa.Column("leased_until", sa.Double, nullable=False, server_default="0"),
        sa.Column("finished_at", sa.Double),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "results",
        sa.Column("run_id", sa.Integer, primary_key=True),
        sa.Column("left_id", sa.Integer, primary_key=True),
        sa.Column("right_id", sa.Integer, primary_key=True),
        sa.Column("statistic", sa.Double),
        sa.Column("effect", sa.Double),
        sa.Column("pvalue", sa.Double),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("pid", sa.Integer, nullable=False),
        sa.Column("processes", sa.Integer, nullable=False),
        sa.Column("run_id", sa.Integer),
        sa.Column("problem", sa.Text, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    op.execute(
        "CREATE INDEX unfinished_tiles ON tiles (run_id, stage, size DESC, id) WHERE finished_at IS NULL"
    )
    op.execute("CREATE INDEX held_tiles ON tiles (run_id, leased_until) WHERE worker_id IS NOT NULL")
    op.execute("CREATE INDEX finished_tiles ON tiles (run_id, finished_at) WHERE finished_at IS NOT NULL")
    op.execute("CREATE INDEX untested_results ON results (run_id, status) WHERE status <> 'ok'")
    op.execute(
        """
        CREATE VIEW pair_results AS
        SELECT runs.name AS run, runs.method, left_graph.name AS left_graph, right_graph.name AS right_graph,
               results.statistic, results.effect, results.pvalue, results.status, results.details,
               left_graph.attributes AS left_attributes, right_graph.attributes AS right_attributes
        FROM results
        JOIN runs ON runs.id = results.run_id
        JOIN graphs AS left_graph ON left_graph.id = results.left_id
        JOIN graphs AS right_graph ON right_graph.id = results.right_id
        """
    )
