import java.io.File;
import java.io.IOException;
import java.util.HexFormat;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.generic.GenericData;
import org.apache.avro.message.BinaryMessageDecoder;

/** Answers "read SCHEMA HEX" and "compare READER WRITER", each with a line of JSON. Schemas are files. */
public class AvroOracle {
    static Schema schema(String path) throws IOException {
        return new Schema.Parser().parse(new File(path));
    }

    public static void main(String[] words) throws IOException {
        for (int i = 0; i < words.length; i += 3) {
            Schema reader = schema(words[i + 1]);
            if (words[i].equals("read")) {
                byte[] message = HexFormat.of().parseHex(words[i + 2]);
                Object record = new BinaryMessageDecoder<>(GenericData.get(), reader).decode(message);
                System.out.println(record);
            } else {
                var verdict = SchemaCompatibility.checkReaderWriterCompatibility(reader, schema(words[i + 2]));
                System.out.println('"' + verdict.getType().name() + '"');
            }
        }
    }
}
