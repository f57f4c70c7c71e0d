"""Connections, migrations, transactions and the run ledger."""
