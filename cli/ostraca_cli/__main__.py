from ostraca_cli.main import main

main()
