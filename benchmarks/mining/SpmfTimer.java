import ca.pfv.spmf.algorithms.frequentpatterns.d2hup.AlgoD2HUP;
import ca.pfv.spmf.algorithms.frequentpatterns.efim.AlgoEFIM;
import ca.pfv.spmf.algorithms.frequentpatterns.hui_miner.AlgoFHM;
import ca.pfv.spmf.algorithms.frequentpatterns.hui_miner.AlgoTHUI;
import ca.pfv.spmf.algorithms.frequentpatterns.uhmine.AlgoUHMine;
import ca.pfv.spmf.algorithms.frequentpatterns.uhmine.UncertainTransactionDatabaseUHMine;
import ca.pfv.spmf.algorithms.sequentialpatterns.prefixspan.AlgoPrefixSpan;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints the best time of an SPMF miner in one JVM, and the size of its result. */
public class SpmfTimer {
    interface Miner {
        void mine() throws Exception;
    }

    public static void main(String[] args) throws Exception {
        String input = args[1], output = args[2];
        int limit = Integer.parseInt(args[3]);
        var uncertain = new UncertainTransactionDatabaseUHMine();
        if (args[0].equals("UH-Mine")) uncertain.loadFile(input);
        Miner miner = switch (args[0]) {
            case "PrefixSpan" -> () -> new AlgoPrefixSpan().runAlgorithm(input, output, limit);
            case "EFIM" -> () -> new AlgoEFIM().runAlgorithm(limit, input, output, true, Integer.MAX_VALUE, true);
            case "FHM" -> () -> new AlgoFHM().runAlgorithm(input, output, limit);
            case "d2HUP" -> () -> new AlgoD2HUP().runAlgorithm(input, output, limit);
            case "THUI" -> () -> new AlgoTHUI().runAlgorithm(input, output, false, limit);
            case "UH-Mine" -> () -> new AlgoUHMine().runAlgorithm(uncertain, limit, output);
            default -> throw new IllegalArgumentException(args[0]);
        };
        double best = Double.MAX_VALUE, spent = 0;
        for (int run = 0; run < 2 || (run < 8 && spent < 2); run++) {
            long start = System.nanoTime();
            miner.mine();
            double seconds = (System.nanoTime() - start) / 1e9;
            best = Math.min(best, seconds);
            spent += seconds;
        }
        var rows = Files.readAllLines(Path.of(output)).stream().filter(line -> !line.startsWith("@"));
        System.out.println(best + " " + rows.count());
    }
}
