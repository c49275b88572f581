from shortlaw.cli.main import main

main()
