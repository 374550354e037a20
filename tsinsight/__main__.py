from tsinsight.cli.main import main

main()
