//! `distance`, `embed` and `info`, and what all commands share.

use ndarray::Axis;
use serde_json::{Value, json};
use serw::random::{gaussian, stream};
use serw::{Data, Method, Options};

use crate::{Folder, assert_close, cloud, moved, shuffled};

fn two_clouds() -> Folder {
    let folder = Folder::new();
    folder.save("x.csv", &cloud(30, 3, 1)).save("y.npy", &cloud(24, 3, 2));
    folder
}

#[test]
fn json_is_one_line_a_method_and_nothing_else() {
    let run = two_clouds().ok("distance x.csv y.npy --json");
    let objects: Vec<Value> =
        run.stdout.lines().map(|l| serde_json::from_str(l).unwrap()).collect();
    let methods: Vec<_> = objects.iter().map(|object| &object["method"]).collect();
    assert_eq!(methods, ["gw", "sgw", "fserw", "serw"]);
    for (k, object) in objects.iter().enumerate() {
        for key in ["objective", "distance", "lower_bound", "stop", "iterations", "seconds"] {
            assert!(object.get(key).is_some(), "{key} in {object}");
        }
        assert_eq!(object.get("distortion_x").and(object.get("distortion_y")).is_some(), k >= 2);
    }
}

#[test]
fn every_method_has_the_librarys_defaults_at_any_thread_count() {
    let folder = two_clouds();
    let (x, y) = (Data::new("x", cloud(30, 3, 1)), Data::new("y", cloud(24, 3, 2)));
    for &method in Method::ALL {
        let expected = serw::distance(&x, &y, method, &Options::default()).unwrap().solution;
        for threads in [1, 3] {
            let found =
                folder.objective(&format!("x.csv y.npy --method {method} --threads {threads}"));
            assert_eq!(found, expected.objective, "{method}");
        }
    }
}

/// Sizes and weights that reach each kind of kernel: dense and listed steps, cells, soft steps,
/// sparse points.
#[test]
fn every_instruction_set_gives_the_scalar_ones_bits() {
    let folder = Folder::new();
    for (name, rows, columns) in
        [("a", 70, 3), ("b", 70, 3), ("c", 45, 12), ("d", 600, 3), ("e", 600, 3), ("f", 560, 3)]
    {
        folder.save(&format!("{name}.npy"), &cloud(rows, columns, name.as_bytes()[0].into()));
    }
    for name in ["g", "h"] {
        let normal = gaussian(450, 100, &mut stream(name.as_bytes()[0].into(), 0));
        folder.save(&format!("{name}.npy"), &normal.mapv(|x| (x - 1.0).max(0.0)));
    }
    let small = Method::ALL.iter().map(|method| format!("a.npy b.npy --method {method}"));
    let others = [
        "a.npy c.npy --method gw,sgw,serw --embed lle",
        "a.npy c.npy --method fserw --embed isomap",
        "a.npy c.npy --method fserw --embed smacof --dim 2",
        "d.npy e.npy --method ot,sinkhorn,gw,sgw,fserw",
        "g.npy h.npy --method ot,sinkhorn",
        "d.npy f.npy --method ot,sinkhorn,gw,sgw,fserw",
    ];
    for arguments in small.chain(others.map(String::from)) {
        let [scalar, avx2, best] = ["scalar", "avx2", "best"].map(|level| {
            let mut command = folder.command(&format!("distance {arguments} --steps 5 --json"));
            let printed =
                String::from_utf8(command.env("SERW_SIMD", level).output().unwrap().stdout);
            let objective =
                |line| serde_json::from_str::<Value>(line).unwrap()["objective"].as_f64();
            printed.unwrap().lines().map(objective).collect::<Option<Vec<f64>>>().unwrap()
        });
        assert!(!scalar.is_empty(), "{arguments}");
        assert_eq!([&avx2, &best], [&scalar; 2], "{arguments}");
    }
}

#[test]
fn every_option_has_a_flag_that_sets_it() {
    let expected = json!({
        "metric": "cosine", "normalize": "zscore", "rescale": true, "embed": "lle", "dim": 2,
        "neighbors": 7, "projections": 9, "rotation_invariant": true, "epsilon": 0.5, "loss": "kl",
        "starts": 3, "max_iterations": 40, "certify": true, "seed": 11,
        "training": {
            "steps": 5, "batch_size": 16, "learning_rate": 0.25, "penalty": "literal",
            "penalty_weight": 2.5
        }
    });
    let fields =
        expected.as_object().unwrap().iter().chain(expected["training"].as_object().unwrap());
    let flag = |(name, value): (&String, &Value)| match value {
        Value::Object(_) => String::new(),
        Value::Bool(_) => format!(" --{}", name.replace('_', "-")),
        _ => format!(" --{} {}", name.replace('_', "-"), value.to_string().trim_matches('"')),
    };
    let folder = two_clouds();
    folder.ok(&format!("align x.csv y.npy --out o {}", fields.map(flag).collect::<String>()));
    let summary: Value = serde_json::from_str(&folder.text("o/summary.json")).unwrap();
    assert_eq!(summary["options"], expected);
}

#[test]
fn the_coupling_gives_the_objective_in_the_inputs_own_order() {
    let folder = two_clouds();
    let objective = folder.objective("x.csv y.npy --method ot --coupling plan.csv");
    folder.ok("distance x.csv y.npy --method ot --coupling plan.npy");
    let (x, y, dense) = (cloud(30, 3, 1), cloud(24, 3, 2), folder.points("plan.npy"));
    assert!(folder.text("plan.csv").starts_with("source,target,mass\n"));
    let mut cost = 0.0;
    for flow in folder.points("plan.csv").outer_iter() {
        let (i, j) = (flow[0] as usize, flow[1] as usize);
        assert_eq!(dense[[i, j]], flow[2]);
        cost += flow[2] * (&x.row(i) - &y.row(j)).pow2().sum();
    }
    assert_close(cost, objective, 1e-12);
    assert_close(dense.sum(), 1.0, 1e-12);
}

#[test]
fn rescaling_is_offered_and_removes_units_and_origin() {
    let (folder, x) = (two_clouds(), cloud(30, 3, 1));
    assert_eq!(folder.ok("distance x.csv y.npy --method gw").stderr, "");
    let plain = folder.objective("x.csv y.npy --method ot --rescale");
    for unit in [1e-12, 1e3, 1e12] {
        folder.save("copy.csv", &(shuffled(&moved(&x)).0 * unit));
        assert!(folder.ok("distance x.csv copy.csv --method gw").stderr.contains("--rescale"));
        assert_eq!(folder.ok("distance x.csv copy.csv --method gw --rescale").stderr, "");
        assert!(folder.objective("x.csv copy.csv --method gw --rescale") < 1e-20);
        folder.save("far.csv", &((&x + 100.0) * unit));
        assert_close(folder.objective("far.csv y.npy --method ot --rescale"), plain, 1e-9);
    }
    // Against one point, GW is the mean squared distance.
    folder
        .write("point.csv", "0.5\n")
        .write("d.csv", "0.0,8.0\n8.0,0.0\n")
        .write("zero.csv", "0.0\n");
    for files in ["x.csv point.csv", "d.csv zero.csv --metric precomputed"] {
        assert_close(folder.objective(&format!("{files} --method gw --rescale")), 1.0, 1e-12);
    }
}

#[test]
fn an_infinite_distortion_is_null_and_explained() {
    let folder = Folder::new();
    folder
        .write("x.csv", "-4.0,1.0\n-4.0,-1.0\n4.0,1.0\n4.0,-1.0\n")
        .write("y.csv", "1.0\n2.0\n4.0\n");
    let run = folder.ok("distance x.csv y.csv --method fserw --dim 1 --json");
    let object: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(object["distortion_x"].is_null() && object["distortion_y"].is_number(), "{object}");
    assert!(run.stderr.contains("embedding of X") && run.stderr.contains("infinite"));
}

#[test]
fn keeping_the_fixed_embeddings_is_said() {
    let (folder, mut kept) = (Folder::new(), 0);
    for seed in 0..12 {
        folder.save("x.csv", &cloud(20, 2, seed)).save("y.csv", &cloud(20, 2, 100 + seed));
        let run =
            folder.ok("distance x.csv y.csv --method serw --steps 3 --learning-rate 0.02 --json");
        let object: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(run.stderr.contains("fixed embeddings"), object["trained"] == false);
        kept += usize::from(object["trained"] == false);
    }
    assert!(kept > 0);
}

#[test]
fn an_embedding_in_full_dimension_keeps_the_distances() {
    let folder = two_clouds();
    let summary = folder.json("embed x.csv --method mds --dim 3 --out e.csv");
    assert_close(summary["distortion"].as_f64().unwrap(), 1.0, 1e-9);
    let from_first =
        |points: ndarray::Array2<f64>| (&points - &points.row(0)).pow2().sum_axis(Axis(1));
    let pairs = from_first(folder.points("e.csv")).into_iter().zip(from_first(cloud(30, 3, 1)));
    pairs.for_each(|(after, before)| assert_close(after, before, 1e-9));
}

#[test]
fn info_says_what_was_read_and_names_cannot_steer_the_terminal() {
    let folder = Folder::new();
    folder.write("t.csv", ",height,\u{1b}[2Jmass\nann,1.5,60\nbob,1.75,80\ncy,2,99\n");
    let facts = folder.json("info t.csv");
    assert_eq!((&facts["rows"], &facts["columns"]), (&json!(3), &json!(2)));
    assert_eq!(facts["first_row_names"], json!(["ann", "bob", "cy"]));
    let text = folder.ok("info t.csv").stdout;
    assert!(text.contains("height") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn help_has_examples_and_completions_know_the_methods() {
    let folder = Folder::new();
    assert_eq!(folder.ok("--version").stdout, format!("serw {}\n", env!("CARGO_PKG_VERSION")));
    for command in ["", "distance", "align", "apply", "matrix", "merge", "embed", "info"] {
        assert!(
            folder.ok(&format!("{command} --help")).stdout.contains(&format!("\n  serw {command}"))
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.ok(&format!("completions {shell}")).stdout.contains("entropic-gw"));
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = two_clouds();
    for line in ["distance x.csv y.npy --method gw", "info x.csv", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]), "{line}");
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(folder.command("info absent.csv").stderr(writer).status().unwrap().code(), Some(2));
}
