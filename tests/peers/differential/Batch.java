import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Arrays;
import org.apache.sysds.api.DMLScript;

/**
 * Runs many scripts in one JVM, whose start costs more than most of them.
 *
 * A request is a line of fields between tabs: a file for what the script prints, then SystemDS's
 * flags. The reply is a line that is empty, or says why the script failed. SystemDS keeps its
 * settings in static fields, so scripts run one at a time, and each call sets them from its flags.
 */
public class Batch {
    public static void main(String[] unused) throws Exception {
        PrintStream replies = System.out;
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] fields = line.split("\t");
            PrintStream printed = new PrintStream(new FileOutputStream(fields[0]), false, "UTF-8");
            System.setOut(printed);
            String failure = run((String[]) Arrays.copyOfRange(fields, 1, fields.length));
            printed.close();
            replies.println(failure.replaceAll("\\s+", " "));
            replies.flush();
        }
        System.exit(0); // SystemDS leaves pools of threads behind
    }

    private static String run(String[] flags) {
        try {
            return DMLScript.executeScript(flags) ? "" : "the flags were refused";
        } catch (Throwable thrown) {
            Throwable cause = thrown;
            while (cause.getCause() != null)
                cause = cause.getCause();
            return cause.toString();
        }
    }
}
