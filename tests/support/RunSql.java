import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;

/** Runs a Flink SQL script on an embedded cluster, and prints the rows of its last statement with tabs. */
public class RunSql {
    public static void main(String[] arguments) throws Exception {
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        tables.getConfig().set("parallelism.default", "1").set("table.local-time-zone", "UTC");
        String[] statements = Files.readString(Path.of(arguments[0])).split(";\n");
        for (int i = 0; i < statements.length - 1; i++) {
            tables.executeSql(statements[i]);
        }
        tables.executeSql(statements[statements.length - 1]).collect().forEachRemaining(RunSql::print);
        System.exit(0);
    }

    private static void print(Row row) {
        StringBuilder line = new StringBuilder("row");
        for (int i = 0; i < row.getArity(); i++) {
            line.append('\t').append(String.valueOf(row.getField(i)));
        }
        System.out.println(line);
    }
}
