from patstore.cli.main import main

main()
