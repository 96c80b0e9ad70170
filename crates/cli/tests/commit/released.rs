//! What a released version stored still opens, whole.

use crate::common::{Sandbox, repository};

#[test]
fn the_tables_and_results_of_0_1_0_open() {
    let sandbox = Sandbox::new();
    sandbox.copy(repository("tests/fixtures/released/0.1.0"), ".");
    let external = "warehouse/.e.lakediff/external.json";
    let text = std::fs::read_to_string(sandbox.path(external)).unwrap();
    let root = sandbox.root().canonicalize().unwrap();
    sandbox.write(external, text.replace("@ROOT@", root.to_str().unwrap()));

    assert_eq!(sandbox.rows("t"), ["1,a,x", "2,c,y", "3,d,z"]);
    assert_eq!(sandbox.rows("p"), ["1,a,x", "2,b,y"]);
    assert_eq!(sandbox.rows("e"), ["7"]);
    let suite = ["diff", "default.*", "default.*", "--resume"];
    assert_eq!(sandbox.run(&suite).exits(0).stderr, "");

    for [source, table, id] in [["a.csv", "t", "one"], ["types.parquet", "types", "two"]] {
        let retry = sandbox.run(&["load", source, table, "--load-id", id, "--json"]);
        assert_eq!(retry.exits(0).json()["status"], "skipped");
    }
    sandbox.run(&["undo", "t"]).exits(0);
    assert_eq!(sandbox.rows("t"), ["1,a,x", "2,b,y"]);
    sandbox.run(&["load", "b.csv", "t"]).exits(0);
    assert_eq!(sandbox.rows("t").len(), 4);
}
